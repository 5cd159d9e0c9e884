"""An invented plan and its codes, for the demo."""
