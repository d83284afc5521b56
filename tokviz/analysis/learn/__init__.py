"""What the Learn page works out beyond a trace or an explanation."""
