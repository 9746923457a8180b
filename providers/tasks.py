"""Work for the jobs queue."""

from uuid import UUID

from celery import shared_task

from providers.models import Download


@shared_task
def download(tenant_id: str, download_id: str) -> None:
    # Here, so that an idle worker does without the HTTP client.
    from providers.downloads import carry_out

    carry_out(Download.objects.of(UUID(tenant_id)).get(pk=download_id))
