"""What the rest runs on: compiling and its cache, bit and vector operations, threads and files."""
