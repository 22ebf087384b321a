"""What an agent written in Python uses: a Reflector and its conversations."""
