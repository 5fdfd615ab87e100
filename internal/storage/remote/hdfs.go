package remote

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"path"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/colinmarc/hdfs/v2"
)

// cluster is HDFS.
type cluster struct {
	*hdfs.Client
	patience *patience
	allowed  fs.FileMode // what the umask leaves
}

// openHDFS opens a name node, or a name service of Hadoop's configuration, whose name nodes the client tries in turn.
func openHDFS(authority string, all map[string]string, p *patience) (backend, error) {
	if strings.EqualFold(all["hadoop.security.authentication"], "kerberos") {
		return nil, errors.New("the cluster uses Kerberos, which is not supported; import elsewhere and copy the files with hdfs dfs -put")
	}
	options := hdfs.ClientOptionsFromConf(all)
	options.User, options.Addresses = hadoopUser(), nil
	options.NamenodeDialFunc, options.DatanodeDialFunc = p.dial, p.dial
	for node := range strings.SplitSeq(all["dfs.ha.namenodes."+authority], ",") {
		if address := all[strings.TrimSuffix("dfs.namenode.rpc-address."+authority+"."+strings.TrimSpace(node), ".")]; address != "" {
			options.Addresses = append(options.Addresses, address)
		}
	}
	if _, _, err := net.SplitHostPort(authority); err != nil {
		authority += ":8020"
	}
	if options.Addresses == nil {
		options.Addresses = []string{authority}
	}
	allowed, err := allowedBy(cmp.Or(all["fs.permissions.umask-mode"], "022"))
	if err != nil {
		return nil, err
	}
	c := cluster{patience: p, allowed: allowed}
	err = p.request(0, func(context.Context) (err error) {
		c.Client, err = hdfs.NewClient(options)
		return err
	})
	return c, err
}

// allowedBy returns the permissions that a umask leaves. It is octal, or lists them, as in u=rwx,g=rx,o=.
func allowedBy(umask string) (allowed fs.FileMode, err error) {
	if mask, err := strconv.ParseUint(umask, 8, 9); err == nil {
		return fs.ModePerm &^ fs.FileMode(mask), nil
	}
	classes := map[rune]fs.FileMode{'u': 0o100, 'g': 0o010, 'o': 0o001, 'a': 0o111}
	for clause := range strings.SplitSeq(umask, ",") {
		who, what, ok := strings.Cut(strings.TrimSpace(clause), "=")
		if !ok || who == "" || strings.Trim(who, "ugoa")+strings.Trim(what, "rwx") != "" {
			return 0, fmt.Errorf("the fs.permissions.umask-mode %q is not like 027 or u=rwx,g=rx,o=", umask)
		}
		for _, class := range who {
			for _, right := range what {
				allowed |= classes[class] << strings.IndexRune("xwr", right)
			}
		}
	}
	return allowed, nil
}

// passing reports whether an error is a lost connection or a failover.
func passing(err error) bool {
	if err == nil || errors.Is(err, hdfs.ErrWritePipelineFailed) { // that one lasts
		return false
	}
	_, network := errors.AsType[*net.OpError](err)
	return network || errors.Is(err, hdfs.ErrReplicating) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		slices.ContainsFunc([]string{"no available namenodes", "RetriableException", "SafeModeException"},
			func(words string) bool { return strings.Contains(err.Error(), words) })
}

// failoverTime is how long an operation waits for a name node to be active.
const failoverTime = 30 * time.Second

// persist repeats an operation while its failure is a passing one.
func (c cluster) persist(do func() error) error {
	return c.patience.request(0, func(ctx context.Context) error {
		for wait, start := firstBackoff/10, time.Now(); ; wait = min(2*wait, maxBackoff/3) {
			if err := do(); !passing(err) || time.Since(start) > failoverTime || pause(ctx, wait) != nil {
				return err
			}
		}
	})
}

// inDir runs an operation that needs the directory of a key, and makes that only if it proves missing.
func (c cluster) inDir(key string, do func() error) error {
	return c.persist(func() error {
		if err := do(); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if err := c.MkdirAll(path.Dir("/"+key), c.allowed); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
		return do()
	})
}

func (c cluster) create(key string) (io.WriteCloser, error) {
	w := &hdfsWriter{cluster: c, key: key}
	return w, c.inDir(key, func() error {
		w.temporary = path.Join(path.Dir(key), "."+path.Base(key)+"-"+rand.Text()) // an attempt whose reply was lost keeps its name
		defaults, err := c.ServerDefaults()
		if err == nil {
			w.FileWriter, err = c.CreateFile("/"+w.temporary, defaults.Replication, defaults.BlockSize, c.allowed&0o666)
		}
		return err
	})
}

// hdfsWriter writes under a hidden name, as HDFS shows a file while it grows.
type hdfsWriter struct {
	*hdfs.FileWriter
	cluster        cluster
	key, temporary string
	begun          bool
}

// Write repeats the request for the file's first block. For a later one the library forgets what it must send again.
func (w *hdfsWriter) Write(p []byte) (n int, err error) {
	if w.begun {
		return w.cluster.patience.transfer(w.FileWriter.Write, p)
	}
	if err := w.cluster.persist(func() error {
		_, err := w.FileWriter.Write(nil)
		return err
	}); err != nil {
		return 0, err
	}
	w.begun = true
	return w.Write(p)
}

func (w *hdfsWriter) Close() error {
	// Only the library's first Close names the last block, without which the name node never completes
	// the file. So if that request may have been lost, a copy of the writer as it is now sends it again.
	before, unsure := *w.FileWriter, false
	err := w.cluster.persist(func() error {
		err := w.FileWriter.Close()
		if !errors.Is(err, hdfs.ErrReplicating) {
			unsure = true
		} else if again := before; unsure && again.Close() == nil {
			return nil
		}
		return err
	})
	if err != nil {
		return err
	}
	return w.cluster.move(w.temporary, w.key, 0, false)
}

func (c cluster) read(key string, offset, _ int64) (io.ReadCloser, entry, error) {
	var r *hdfs.FileReader
	err := c.persist(func() (err error) {
		if r, err = c.Open("/" + key); err == nil && offset <= r.Stat().Size() {
			_, err = r.Seek(offset, io.SeekStart)
		}
		return err
	})
	if err != nil {
		return nil, entry{}, err
	}
	return patientReader{r, c.patience}, entryOf(r.Stat()), nil
}

func entryOf(info fs.FileInfo) entry {
	return entry{name: info.Name(), size: info.Size(), modified: info.ModTime(), dir: info.IsDir()}
}

func (c cluster) stat(key string) (e entry, err error) {
	err = c.persist(func() error {
		info, err := c.Stat("/" + key)
		if err == nil {
			e = entryOf(info)
		}
		return err
	})
	return e, err
}

func (c cluster) list(key string, deep bool) (entries []entry, err error) {
	var infos []fs.FileInfo
	err = c.persist(func() (err error) {
		infos, err = c.ReadDir("/" + key)
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, info := range infos {
		if entries = append(entries, entryOf(info)); deep && info.IsDir() {
			below, err := c.list(path.Join(key, info.Name()), true)
			if err != nil {
				return nil, err
			}
			for _, e := range below {
				e.name = info.Name() + "/" + e.name
				entries = append(entries, e)
			}
		}
	}
	return entries, err
}

func (c cluster) move(from, to string, _ int64, _ bool) error {
	unsure := false // whether an attempt took effect although its reply was lost
	return c.inDir(to, func() error {
		err := c.Rename("/"+from, "/"+to)
		if unsure && errors.Is(err, fs.ErrNotExist) {
			_, err = c.Stat("/" + to)
		}
		unsure = unsure || err != nil && !errors.Is(err, fs.ErrNotExist)
		return err
	})
}

func (c cluster) remove(key string) error {
	err := c.persist(func() error { return c.Remove("/" + key) })
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTEMPTY) {
		return nil
	}
	return err
}

func (c cluster) removeDir(key string) error { return c.remove(key) }

func (c cluster) removeAll(key string) error {
	return c.persist(func() error { return c.RemoveAll("/" + key) })
}
