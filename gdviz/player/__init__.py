"""The browser component, and the payload that it draws."""
