"""Streamlit glue: state, pickers and components."""
