"""The segmentation worker: a file becomes previews, a working picture and regions."""
