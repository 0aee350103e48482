"""The jar works in a new Maven project. It needs `make dist` first."""

import re
import subprocess
import zipfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
SYSTEM = {"libc", "libdl", "libgcc_s", "libm", "libpthread", "librt"}

POM = """
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId><artifactId>digest</artifactId><version>1</version>
  <properties><maven.compiler.release>17</maven.compiler.release></properties>
  <dependencies>
    {covey}
    <dependency>
      <groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter</artifactId>
      <version>5.13.4</version><scope>test</scope>
    </dependency>
  </dependencies>
  <build><plugins>
    <plugin><artifactId>maven-compiler-plugin</artifactId><version>3.13.0</version></plugin>
    <plugin><artifactId>maven-surefire-plugin</artifactId><version>3.5.2</version></plugin>
    <plugin>
      <artifactId>maven-shade-plugin</artifactId><version>3.6.0</version>
      <executions><execution><goals><goal>shade</goal></goals></execution></executions>
      <configuration>
        <minimizeJar>true</minimizeJar>
        <relocations><relocation>
          <pattern>io.covey</pattern><shadedPattern>example.third_party.covey</shadedPattern>
        </relocation></relocations>
      </configuration>
    </plugin>
  </plugins></build>
</project>
"""


def released_jar():
    [jar] = CHECKOUT.glob("dist/covey-*[0-9].jar")
    return jar


def from_the_guide(language, word):
    guide = (CHECKOUT / "docs/java.md").read_text(encoding="utf-8")
    blocks = re.findall(rf"```{language}\n(.*?)```", guide, re.DOTALL)
    [block] = [block for block in blocks if word in block]
    return block


def test_the_guides_code_works_in_a_new_project_that_shades_the_jar(tmp_path):
    def maven(*arguments):
        command = ["mvn", "--batch-mode", f"-Dmaven.repo.local={tmp_path}/repository", *arguments]
        run = subprocess.run(command, cwd=tmp_path, text=True, capture_output=True, check=False)
        assert run.returncode == 0, run.stdout[-5000:]
        return run.stdout

    install = "org.apache.maven.plugins:maven-install-plugin:3.1.3:install-file"
    maven(install, f"-Dfile={released_jar()}")
    (tmp_path / "pom.xml").write_text(POM.format(covey=from_the_guide("xml", "io.covey")))
    (tmp_path / "src/test/java").mkdir(parents=True)
    (tmp_path / "src/test/java/DigestTest.java").write_text(from_the_guide("java", "DigestTest"))
    (tmp_path / "src/main/java").mkdir(parents=True)
    (tmp_path / "src/main/java/Locks.java").write_text(from_the_guide("java", "class Locks"))
    assert "Tests run: 1, Failures: 0, Errors: 0, Skipped: 0" in maven("package")

    shaded = tmp_path / "target/digest-1.jar"
    with zipfile.ZipFile(shaded) as jar:
        assert "example/third_party/covey/Client.class" in jar.namelist()
        assert "io/covey/Client.class" not in jar.namelist()
    output = subprocess.check_output(["java", "-cp", shaded, "Locks"], text=True, timeout=60)
    assert output == from_the_guide("text", "after a failover")


def test_the_jar_has_its_notices_and_does_not_depend_on_the_build_tree(tmp_path):
    with zipfile.ZipFile(released_jar()) as jar:
        jar.extractall(tmp_path)
    assert "OpenSSL" in (tmp_path / "META-INF/THIRD_PARTY_NOTICES").read_text()
    libraries = list(tmp_path.glob("io/covey/*/libcovey_jni.so"))
    assert libraries
    for program in (*libraries, *(library.with_name("covey") for library in libraries)):
        headers = subprocess.check_output(["readelf", "--dynamic", program], text=True)
        assert not re.search("RPATH|RUNPATH", headers)
        needed = re.findall(r"\(NEEDED\).*\[(.+)\]", headers)
        assert {name.split(".")[0] for name in needed if not name.startswith("ld-")} <= SYSTEM
    for library in libraries:
        exports = subprocess.check_output(["nm", "-Dj", "--defined-only", library], text=True)
        assert exports.split() == ["JNI_OnLoad"]
