"""The interactive prompt, and the conversation with a model that it shares with notebook cells."""
