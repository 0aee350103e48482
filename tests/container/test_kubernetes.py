"""The manifest on a real API server, with etcd and the controller manager, all on loopback.

There is no kubelet, so no pod runs. The tests set each pod's status in its place.
"""

import json
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from harness import wait_for
from harness.ensemble import free_ports

CHECKOUT = Path(__file__).resolve().parents[2]
CONTAINER = CHECKOUT / "packaging/container"
MANIFEST = (CONTAINER / "kubernetes.yaml").read_text()
PODS = ["covey-0", "covey-1", "covey-2"]
FIRST_RELEASE = "f1c2f22"
# A controller that would stop a pod does so within milliseconds.
QUIET_SECONDS = 3


def start(stack, *command, **options):
    process = stack.enter_context(subprocess.Popen(command, **options))
    stack.callback(process.kill)
    return process


@pytest.fixture(scope="module")
def kubeconfig(tmp_path_factory):
    home = tmp_path_factory.mktemp("kubernetes")
    etcd, peers, api = (f"127.0.0.1:{port}" for port in free_ports(3))
    subprocess.run(["openssl", "genrsa", "-out", home / "key", "2048"], check=True)
    (home / "tokens").write_text("test,admin,admin,system:masters\n")
    cluster = {"server": f"https://{api}", "certificate-authority": f"{home}/apiserver.crt"}
    config = {
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": {"token": "test"}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "current-context": "test",
    }
    (home / "config").write_text(json.dumps(config))
    option = f"--kubeconfig={home}/config"
    with ExitStack() as stack:
        log = stack.enter_context((home / "log").open("w"))
        start(
            stack,
            *("etcd", f"--data-dir={home}/etcd", f"--listen-peer-urls=http://{peers}"),
            *(f"--listen-client-urls=http://{etcd}", f"--advertise-client-urls=http://{etcd}"),
            stderr=log,
        )
        start(
            stack,
            *("kube-apiserver", f"--etcd-servers=http://{etcd}", f"--cert-dir={home}"),
            *("--bind-address=127.0.0.1", f"--secure-port={api.partition(':')[2]}"),
            *("--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none"),
            *(f"--token-auth-file={home}/tokens", "--service-cluster-ip-range=10.77.1.0/24"),
            *("--service-account-issuer=test", f"--service-account-key-file={home}/key"),
            f"--service-account-signing-key-file={home}/key",
            stderr=log,
        )
        ready = ["kubectl", option, f"--cache-dir={home}/cache", "get", "--raw=/readyz"]
        wait_for(lambda: subprocess.call(ready, stderr=log) == 0, timeout=90, every=1)
        start(
            stack,
            *("kube-controller-manager", option, "--secure-port=0", "--leader-elect=false"),
            "--controllers=statefulset,disruption,serviceaccount",
            stderr=log,
        )
        yield [option, f"--cache-dir={home}/cache"]


class Namespace:
    """A namespace that admits only pods which meet the `restricted` security standard."""

    def __init__(self, kubeconfig, name):
        self.options = [*kubeconfig, f"--namespace={name}"]
        self.kubectl("create", "namespace", name)
        self.kubectl("label", "namespace", name, "pod-security.kubernetes.io/enforce=restricted")

    def kubectl(self, *arguments, **options):
        return subprocess.check_output(["kubectl", *self.options, *arguments], text=True, **options)

    def apply(self, manifest):
        self.kubectl("apply", "--warnings-as-errors", "--filename=-", input=manifest)

    def pods(self):
        """Returns each pod's uid, by its name."""
        time.sleep(0.2)  # Callers poll, and kubectl is costly.
        items = json.loads(self.kubectl("get", "pods", "--output=json"))["items"]
        return {pod["metadata"]["name"]: pod["metadata"]["uid"] for pod in items}

    def set_ready(self, pod, is_ready=True):
        condition = {"type": "Ready", "status": str(is_ready)}
        patch = json.dumps({"status": {"phase": "Running", "conditions": [condition]}})
        self.kubectl("patch", "pod", pod, "--subresource=status", "--patch", patch)

    def deploy(self, manifest):
        self.apply(manifest)
        wait_for(lambda: list(self.pods()) == PODS)  # None of them waits for another to be ready.
        for pod in PODS:
            self.set_ready(pod)
        return self.pods()

    def replaced(self, before):
        return [pod for pod, uid in self.pods().items() if uid != before[pod]]


@pytest.fixture
def namespace(kubeconfig, request):
    return Namespace(kubeconfig, request.node.name.replace("_", "-")[:40].strip("-"))


def test_an_update_waits_while_another_pod_is_unready(namespace):
    before = namespace.deploy(MANIFEST)
    namespace.set_ready("covey-1", is_ready=False)
    namespace.apply(MANIFEST.replace("image: covey:", "image: new/covey:"))
    time.sleep(QUIET_SECONDS)
    assert namespace.replaced(before) == []

    with ExitStack() as stack:
        script = start(stack, CONTAINER / "restart-pods", *namespace.options)
        assert wait_for(lambda: namespace.replaced(before)) == ["covey-1"]
        # Another pod fails before the first is back, so the budget must hold up the script.
        namespace.set_ready("covey-0", is_ready=False)
        namespace.set_ready("covey-1")
        time.sleep(QUIET_SECONDS)
        assert namespace.replaced(before) == ["covey-1"]

        namespace.set_ready("covey-0")
        wait_for(lambda: namespace.replaced(before) == ["covey-1", "covey-2"])
        time.sleep(QUIET_SECONDS)
        assert namespace.replaced(before) == ["covey-1", "covey-2"]
        namespace.set_ready("covey-2")
        wait_for(lambda: namespace.replaced(before) == PODS)
        namespace.set_ready("covey-0")
        assert script.wait(30) == 0
    images = namespace.kubectl("get", "pods", "--output=jsonpath={..containers[*].image}").split()
    assert [image.partition(":")[0] for image in images] == ["new/covey"] * 3


def test_the_manifest_applies_over_the_first_releases(namespace):
    show = ["git", "show", f"{FIRST_RELEASE}:packaging/container/kubernetes.yaml"]
    before = namespace.deploy(subprocess.check_output(show, cwd=CHECKOUT, text=True))
    namespace.set_ready("covey-0", is_ready=False)
    namespace.apply(MANIFEST)
    time.sleep(QUIET_SECONDS)
    assert namespace.replaced(before) == []
