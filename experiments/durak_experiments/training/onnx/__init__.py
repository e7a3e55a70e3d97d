"""Writing a network as one ONNX file, which plays without torch or its author's code."""
