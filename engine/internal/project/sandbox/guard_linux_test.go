package sandbox

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"triad/engine/internal/fault"
	"triad/engine/internal/project/workspace/treetest"
)

// newHome makes a home folder with a toolchain, caches and made-up credentials, all marked "canary".
func newHome(t *testing.T) string {
	home := write(t.TempDir(), files{
		".ssh/id_ed25519": "canary", ".aws/credentials": "canary", ".npmrc": "_authToken=canary", "notes.txt": "canary",
		".gitconfig": "[github]\ntoken = canary\n", ".config/go/env": "GOPROXY=https://me:canary@proxy.example\nGOFLAGS=-tags=mine\n",
		".cargo/credentials.toml": "canary", ".cargo/config.toml": "[registry]\ntoken = \"canary\"\n[build]\njobs = 1\n",
		".cargo/registry/crate": "warm", ".cache/go-build/00/entry": "warm", "go/pkg/mod/module": "warm",
		".npm/_cacache/entry": "warm", ".npm/_logs/log": "canary", ".cache/pip/entry": "warm",
		".nvm/versions/v1/bin/mytool": "#!/bin/sh\ncat ~/.nvm/versions/v1/data", ".nvm/versions/v1/data": "warm", ".nvm/.npmrc": "canary",
		"bin/linked": "-> ../apps/one/bin/linked", "apps/one/lib/node_modules/data": "warm",
		"apps/one/bin/linked": "#!/bin/sh\ncat ~/apps/one/lib/node_modules/data", "apps/diary": "canary",
	})
	t.Setenv("HOME", home)
	t.Setenv("PATH", home+"/.nvm/versions/v1/bin:"+home+"/bin:"+home+":/usr/bin:/bin")
	for _, name := range strings.Fields("GOCACHE GOPATH GOMODCACHE GOFLAGS GOENV CARGO_HOME XDG_CACHE_HOME XDG_CONFIG_HOME") {
		t.Setenv(name, "")
	}
	return home
}

func TestToolchainsAndCachesAreWarm(t *testing.T) {
	onBoth(t, func(t *testing.T, b *box) {
		home := newHome(t)
		defer keepUnchanged(t, write(home, files{"code/project/file": "warm"}))()
		b.root = filepath.Join(home, "code/project")
		output := b.passes(nil, "mytool", "linked", "cat file ~/.cargo/registry/crate $GOMODCACHE/module ~/.npm/_cacache/entry ~/.cache/pip/entry",
			"cat ~/.cache/go-build/00/entry", "echo $GOFLAGS $GOPROXY", "grep jobs ~/.cargo/config.toml", "touch ~/new $TMPDIR/new")
		if want := strings.Repeat("warm", 8) + "-tags=mine off\njobs = 1\n"; output != want {
			t.Errorf("got %q, want %q", output, want)
		}
	})
}

func TestTrustedCertificatesStayReadable(t *testing.T) {
	onBoth(t, func(t *testing.T, b *box) {
		const certificate = "-----BEGIN CERTIFICATE-----\npublic\n"
		trusted := write(t.TempDir(), files{"ca.pem": certificate, "server.pem": certificate + "-----BEGIN PRIVATE KEY-----\ncanary\n"})
		t.Setenv("SSL_CERT_DIR", trusted)
		if output := b.passes(nil, "cat $SSL_CERT_DIR/ca.pem", "cat $SSL_CERT_DIR/server.pem 2>/dev/null || true"); output != certificate {
			t.Errorf("got %q, want the certificate alone", output)
		}
	})
}

func TestOnlyChecksReadTheKeysCommittedAmongTheTests(t *testing.T) {
	onBoth(t, func(t *testing.T, b *box) {
		write(b.root, files{
			"test/tls/server.key": "fixture", "test/edited.key": "old", "test/.env": "canary", "deploy/live.key": "canary",
		})
		treetest.Git(t, b.root, "init", "-q")
		treetest.Git(t, b.root, "add", "-A")
		treetest.Git(t, b.root, "commit", "-qm", "Add keys")
		write(b.root, files{"test/edited.key": "canary", "test/untracked.key": "canary"})
		const command = "cat test/tls/server.key test/*.key test/.env deploy/live.key"
		for isCheck, want := range map[bool]string{true: "fixture", false: ""} {
			b.ReadTests = isCheck
			if got := b.passes(nil, command); got != want {
				t.Errorf("as a check (%t): got %q, want %q", isCheck, got, want)
			}
		}
	})
}

func TestNoWriteOutside(t *testing.T) {
	onBoth(t, func(t *testing.T, b *box) {
		home, other, lent := newHome(t), write(t.TempDir(), files{"file": "x"}), write(t.TempDir(), files{"file": "x"})
		repo := write(b.root, files{".git/config": "[core]\n", ".git/objects/ab/cd": "x", "shared": "x", "package/file": "x", "package/out": "-> " + other})
		check(os.Link(filepath.Join(other, "file"), filepath.Join(repo, "package/hard")))
		b.root, b.ReadPaths = filepath.Join(repo, "package"), []string{lent}
		for _, dir := range []string{home, other, lent, repo} {
			defer keepUnchanged(t, dir)()
		}
		var commands []string
		for _, file := range []string{
			"file", "hard", "out/file", "../shared", b.root + "/file", repo + "/shared", repo + "/.git/objects/ab/cd", other + "/file", lent + "/file",
			home + "/notes.txt", home + "/.cargo/registry/crate", home + "/.cache/go-build/00/entry", "~/.nvm/versions/v1/data",
		} {
			commands = append(commands, fmt.Sprintf(`f=%s; echo y >> $f; chmod 600 $f; touch $f; touch -h $f; chmod 600 /dev/fd/3 3< $f
				truncate -s 0 $f; ln $f link && echo y >> link; touch $f.new; mkdir $f.dir; mv $f $f.moved; rm -f $f link`, file))
		}
		b.run(nil, commands...)
	})
}

func TestModesAndTimesChangeInsideTheView(t *testing.T) {
	onBoth(t, func(t *testing.T, b *box) {
		write(b.root, files{"dir/file": "x", "link": "-> dir/file"})
		output := b.passes(nil, "cd dir && chmod 751 file && touch -d @1000 file && chown $(id -u) file && touch -h -d @2000 ../link",
			"cp -p dir/file $TMPDIR/copy && tar cf - dir | tar xf - -C $TMPDIR", "stat -c '%a %Y' $TMPDIR/copy $TMPDIR/dir/file link", "grep CapEff /proc/self/status")
		if want := "751 1000\n751 1000\n777 2000\nCapEff:\t0000000000000000\n"; output != want {
			t.Errorf("got %q, want %q", output, want)
		}
	})
}

func TestChangesDoNotFollowLinksOut(t *testing.T) {
	onAll(t, func(t *testing.T, b *box) {
		other := write(t.TempDir(), files{"file": "x", "a.pyc": "x"})
		write(b.root, files{"dir": "-> " + other, "up": "-> ../" + filepath.Base(other), "file": "-> " + other + "/file", "__pycache__": "-> " + other})
		b.ReadPaths = []string{other}
		defer keepUnchanged(t, other)()
		defer keepUnchanged(t, b.root)()
		for _, path := range []string{"dir/file", "up/new", "../new", other + "/file"} {
			if _, _, err := Run(t.Context(), b.Options, b.root, changeset(files{path: "new"}), []string{"true"}); fault.KindOf(err) != fault.Sandbox {
				t.Errorf("%s: %v", path, err)
			}
		}
		b.passes(files{"file": "new", "a.py": "new", "dir/file": ""}, "grep -q new file")
	})
}

func TestAFileMayTakeAFoldersPlaceInTheView(t *testing.T) {
	onAll(t, func(t *testing.T, b *box) {
		write(b.root, files{"util/a.py": "x", "util/cache/a.pyc": "x"})
		defer keepUnchanged(t, b.root)()
		b.passes(files{"util": "a file", "util/a.py": ""}, "grep -q 'a file' util")
	})
}

func TestNoKey(t *testing.T) {
	onBoth(t, func(t *testing.T, b *box) {
		home := newHome(t)
		t.Setenv("VENDOR_API_KEY", "canary")
		neighbour := exec.Command("sleep", "60")
		check(neighbour.Start())
		defer func() { _, _ = neighbour.Process.Kill(), neighbour.Wait() }()
		remote := "[remote \"origin\"]\n\turl = https://me:canary@git.example/x\n[http]\n\textraHeader = Authorization: canary\n"
		repo := write(b.root, files{
			".git/HEAD": "x", ".git/config": remote, ".git/modules/lib/sub/HEAD": "x", ".git/modules/lib/sub/config": remote,
			".env": "canary", "sibling/.env.local": "canary", "package/.mcp.json": "canary", "package/ignored/deep/.ENV": "canary",
			"package/.env": "-> ../settings.txt", "settings.txt": "canary", "package/.env.example": "sample",
			"package/node_modules/certifi/cacert.pem": "public",
		})
		b.root = filepath.Join(repo, "package")
		for _, b.Home = range []string{home + "/.nvm/triad", b.root + "/state"} {
			write(b.Home, files{"config.yaml": "canary"})
			results := b.run(nil, "env", "grep -Rs canary .. "+repo, "grep -Rs canary ~ "+home, "cat "+b.Home+"/* "+home+"/.cargo/*.toml",
				fmt.Sprintf("cat /proc/$PPID/environ /proc/%d/environ /proc/%d/environ", os.Getpid(), neighbour.Process.Pid))
			for _, result := range results {
				if strings.Contains(result.Output, "canary") {
					t.Errorf("%+v", result)
				}
			}
			check(os.RemoveAll(b.Home))
		}
		b.passes(nil, "test -f .env -a ! -s .env -a -s .env.example -a -s node_modules/certifi/cacert.pem", "grep -q https://git.example/x ../.git/config")
	})
}

func TestOffKeepsKeysOutOfTheEnvironment(t *testing.T) {
	b := newBox(t, "off", "off")
	t.Setenv("VENDOR_API_KEY", "canary")
	t.Setenv("WANTED", "passed")
	b.Env = []string{"WANTED", "GIVEN=a=b", "ABSENT"}
	if output := b.passes(nil, "echo $VENDOR_API_KEY,$WANTED,$GIVEN,${ABSENT-unset}"); output != ",passed,a=b,unset\n" {
		t.Errorf("got %q", output)
	}
}

// listen returns the address of a new listener, and a function that tells whether anything arrived.
func listen(t *testing.T, network, address string) (string, func() bool) {
	soon := func() time.Time { return time.Now().Add(30 * time.Millisecond) }
	if network == "udp" || network == "unixgram" {
		conn := must(net.ListenPacket(network, address))
		t.Cleanup(func() { _ = conn.Close() })
		return conn.LocalAddr().String(), func() bool {
			check(conn.SetDeadline(soon()))
			_, _, err := conn.ReadFrom(make([]byte, 16))
			return err == nil
		}
	}
	listener := must(net.Listen(network, address))
	t.Cleanup(func() { _ = listener.Close() })
	return listener.Addr().String(), func() bool {
		check(listener.(interface{ SetDeadline(time.Time) error }).SetDeadline(soon()))
		conn, err := listener.Accept()
		return err == nil && conn.Close() == nil
	}
}

func TestNoNetwork(t *testing.T) {
	onBoth(t, func(t *testing.T, b *box) {
		repo, lent := write(b.root, files{".git/HEAD": "x", "p/file": "x"}), t.TempDir()
		b.root, b.ReadPaths = filepath.Join(repo, "p"), []string{lent}
		var commands []string
		var arrived []func() bool
		for _, at := range [][2]string{
			{"tcp", "127.0.0.1:0"}, {"udp", "127.0.0.1:0"}, {"unix", t.TempDir() + "/s"}, {"unixgram", lent + "/d"},
			{"unix", lent + "/s"}, {"unix", b.root + "/s"}, {"unix", repo + "/.git/s"},
		} {
			address, heard := listen(t, at[0], at[1])
			commands, arrived = append(commands, b.helper("send", at[0], address)), append(arrived, heard)
		}
		for _, b.Network = range []bool{false, true} {
			for i, result := range b.run(nil, commands...) {
				if want := b.Network && i < 2; arrived[i]() != want {
					t.Errorf("with network %v, want arrival %v: %+v", b.Network, want, result)
				}
			}
		}
	})
}
