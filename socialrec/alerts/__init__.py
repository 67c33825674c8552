"""Rules: which launches and changes a user wants to hear of, and the webhooks that tell them."""
