"""What answers: agents, experiences and the default agent."""
