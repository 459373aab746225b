"""Rates: tables of population and distance travelled, joined to areas, and the areas compared by them."""
