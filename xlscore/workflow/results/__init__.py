"""Steps that use cases share once they have a model: testing it, scoring with it, and guarding what it replaces."""
