"""`{% branding_of tenant as brand %}`, for pages that must look right at their first paint."""

from django import template

from chat.branding.services import brand_of

register = template.Library()
register.simple_tag(brand_of, name="branding_of")
