"""From a name, a model file or a Python file to an agent."""
