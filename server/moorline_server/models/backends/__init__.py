"""The two ways to run a model: llama.cpp in this process, and a server."""
