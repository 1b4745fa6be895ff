raise ImportError("libfaulty.so: cannot open shared object file")
