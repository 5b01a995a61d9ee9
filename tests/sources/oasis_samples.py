"""Invented people, stored as nilearn stores its download of OASIS-1."""

import requests

from tests.sources.grey_matter import save, touch


def go_offline(monkeypatch):
    def refuse(*_, **__):
        raise requests.ConnectionError("no network")

    monkeypatch.setattr(requests.Session, "send", refuse)
    monkeypatch.setattr("time.sleep", lambda _: None)


def write_download(folder, table):
    """Only the grey-matter maps of those in the table have content."""
    store = folder / "oasis1"
    for number in range(1, 458):
        scan = f"OAS1_{number:04}_MR1"
        names = [f"{scan}/mwc{tissue}{scan}_mpr_anon_fslswapdim_bet.nii.gz" for tissue in (1, 2)]
        touch(store, *names)
        if scan in table:
            save(store / names[0], scale=1 / number)
    (store / "oasis_cross-sectional.csv").write_text(table)
    touch(store, "data_usage_agreement.txt")
    return folder
