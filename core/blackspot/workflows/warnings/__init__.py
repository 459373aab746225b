"""Warnings for drivers: publishing them, previewing them, and trying them on later years."""
