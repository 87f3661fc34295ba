"""The client for servers with OpenAI's API, such as llama.cpp, LM Studio, vLLM and OpenRouter."""
