"""Classes that fit the Python API into agent frameworks, with a folder for each. The package is private."""
