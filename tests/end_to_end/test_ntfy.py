"""An alert goes from a real Void to a real ntfy, and its link leads back."""

import httpx
import lxml.html
import pytest

from tests.support.api import create, delete
from tests.support.ntfy import ntfy_server
from tests.support.runtime import eventually

pytestmark = [pytest.mark.system, pytest.mark.xdist_group("end_to_end")]


def test_the_link_in_an_alert_leads_through_signing_in_to_its_brief(void, site, space, tmp_path):
    with ntfy_server(tmp_path) as ntfy:
        destination = {"kind": "ntfy", "server": ntfy.address, "topic": "homelab"}
        notifier = create(void.owner, "notifiers", name="Phone", destination=destination)
        wiki = create(void.owner, "resources", name="Küchen-Wiki", type="service", space=space)
        params = {"url": site.serve("/", "Broken", status=500)}
        check = create(void.owner, "checks", resource=wiki["id"], kind="http", params=params, failures=1)
        alerts = eventually(
            lambda: [it for it in ntfy.messages("homelab") if "Küchen-Wiki" in it["title"]], 120, every=2
        )
        delete(void.owner, "notifiers", notifier)
    link = alerts[0]["message"].splitlines()[-1]
    assert link.startswith(f"{void.url}/signals/")

    with httpx.Client(follow_redirects=True, timeout=60, trust_env=False) as phone:
        (form,) = lxml.html.fromstring(phone.get(link).text).forms
        fields = dict(form.fields) | {"token": void.token}
        brief = phone.post(void.url + form.action, data=fields, headers={"Origin": void.url})

    assert (brief.status_code, str(brief.url)) == (200, link)
    page = lxml.html.fromstring(brief.text)
    assert "Küchen-Wiki" in page.find(".//h1").text_content() and "500" in page.find(".//main").text_content()
    delete(void.owner, "checks", check)
