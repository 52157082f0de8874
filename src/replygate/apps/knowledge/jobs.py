from replygate.apps.jobs.queue import job
from replygate.apps.knowledge import importing, sites


def _give_up_on_site(site_id: int) -> None:
    sites.record_attempt(site_id, "The import failed repeatedly. The server's log says where.")


job("refresh_due_sites", every=600)(sites.queue_due_sites)
job("refresh_site", on_parked=_give_up_on_site)(sites.refresh_site)
job("read_new_site", on_parked=_give_up_on_site)(sites.read_new_site)


@job("index_articles")
def index_articles(organization: int) -> None:
    importing.index_articles(organization)
