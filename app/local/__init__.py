"""The broker and the processes of `up` and `demo`."""
