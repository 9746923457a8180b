"""How an organisation's chat looks, and what its assistant is called."""
