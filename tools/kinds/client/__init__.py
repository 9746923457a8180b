"""Client tools: the model asks, and the person answers on a card."""
