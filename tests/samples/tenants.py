"""What the isolation walk needs to know about people. Its docstring explains these names."""

from tenants.invitations import invite
from tenants.tokens import issue_token

PUBLIC = ("/accounts/login/", "/accounts/inactive/")
VALUES = {"secret": "not-a-link", "app_label": "tenants", "url": "nothing"}


def furnish(sample):
    name, owner = sample.shared_text, sample.owner
    sample.organisation.apply(
        {
            "spaces": [{"slug": "north", "name": name}],
            "teams": [{"slug": "support", "name": name, "members": [owner.email]}],
            "space_roles": [{"member": owner.email, "space": "north", "role": "editor"}],
        }
    )
    invite(owner.actor, email=f"{name}@example.com")
    issue_token(owner.actor, name=name)
