"""Build and run encoders on ONNX Runtime."""
