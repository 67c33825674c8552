"""RabbitMQ: tokens in, events and changes out, and bulk work between workers. docs/events.md is the contract."""
