"""Fetches a page from each port of loopback, trusting only the given authority."""

import re
import sys

import requests

if __name__ == "__main__":
    _, trusted, *ports = sys.argv
    for port in ports:
        with requests.Session() as session:
            session.trust_env = False
            url = f"https://127.0.0.1:{port}/price/tea/3"
            try:
                print(session.get(url, verify=trusted, timeout=60).text)
            except requests.exceptions.SSLError as error:
                print(
                    "refused,", re.search(r"verify failed: ([\w ]+\w)", str(error))[1]
                )
