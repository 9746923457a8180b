"""Shows a service's error on the form that caused it."""

from django import forms

from tenants.errors import Invalid, KoinonError


def show_error(form: forms.BaseForm, error: KoinonError) -> None:
    for name, messages in (error.errors if isinstance(error, Invalid) else {}).items():
        if name in form.fields:
            form.add_error(name, forms.ValidationError(messages))
        else:
            form.add_error(None, f"{name}: {' '.join(messages)}")
    if not form.errors:
        form.add_error(None, error.detail)
