"""Streamlit widgets and caching shared by the pages."""
