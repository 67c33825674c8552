"""RabbitMQ: tokens in, events out, and bulk work between workers. docs/events.md is the contract."""
