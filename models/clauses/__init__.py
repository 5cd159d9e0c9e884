"""From a document's layout to typed clauses and provisions. A trained model reads the words.

In order: `splitting`, `windows`, `model` with its `head` and `context`, `provisions`, and `reader`, which runs all.
"""
