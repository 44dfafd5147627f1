"""TensorRT engines: building, caching and running them. Its libraries load only when they are used."""
