"""Run llama.cpp in a child process before trusting it in this one, which a wrong build would kill."""
