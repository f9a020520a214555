"""Label selectors, beside the API server's own reading of them."""

from urllib.parse import quote

from ansible_operator.kube.selectors import Selector


def test_a_selector_means_what_it_means_to_the_api_server(cluster, namespace):
    labelings = [{}, {"a": ""}, {"a": "1"}, {"a": "2", "x.io/b": "1"}, {"x.io/b": "2"}]
    for number, labels in enumerate(labelings):
        metadata = {"name": f"n{number}", "labels": labels}
        cluster.create({"apiVersion": "v1", "kind": "Secret", "metadata": metadata}, namespace)
    texts = ["", "a", "!a", " ! a ", "a=", "a==1", "a != 1", "a in (1, 2),x.io/b", "a notin(1,),!x.io/b"]
    for text in texts:
        path = f"/api/v1/namespaces/{namespace}/secrets?labelSelector={quote(text)}"
        theirs = [item["metadata"].get("labels", {}) for item in cluster.request("GET", path)["items"]]
        assert list(filter(Selector.parse(text).matches, labelings)) == theirs, text
