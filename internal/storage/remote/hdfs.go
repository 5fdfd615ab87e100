package remote

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"net"
	"path"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/colinmarc/hdfs/v2"
)

// cluster is HDFS.
type cluster struct{ *hdfs.Client }

// openHDFS opens a name node, or a name service of Hadoop's configuration, whose name nodes the client tries in turn.
func openHDFS(authority string, settings *Settings) (backend, error) {
	all, err := settings.All()
	if err != nil {
		return nil, err
	}
	if strings.EqualFold(all["hadoop.security.authentication"], "kerberos") {
		return nil, errors.New("the cluster uses Kerberos, which is not supported; import elsewhere and copy the files with hdfs dfs -put")
	}
	options := hdfs.ClientOptionsFromConf(all)
	options.User, options.Addresses = hadoopUser(), nil
	options.NamenodeDialFunc = (&net.Dialer{Timeout: 10 * time.Second}).DialContext
	options.DatanodeDialFunc = options.NamenodeDialFunc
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
	client, err := hdfs.NewClient(options)
	if err != nil {
		return nil, err
	}
	return cluster{client}, nil
}

var passingFailure = regexp.MustCompile(`no available namenodes|RetriableException|SafeModeException`)

// failoverTime is how long an operation waits for a name node to be active.
const failoverTime = 30 * time.Second

// persist repeats an operation through a lost connection or a failover.
func persist(do func() error) error {
	for wait, start := firstBackoff/10, time.Now(); ; wait = min(2*wait, maxBackoff/3) {
		err := do()
		_, network := errors.AsType[*net.OpError](err)
		passing := network || errors.Is(err, hdfs.ErrReplicating) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
			err != nil && passingFailure.MatchString(err.Error())
		if !passing || time.Since(start) > failoverTime {
			return err
		}
		time.Sleep(wait)
	}
}

// inDir runs an operation that needs the directory of a key, and makes that only if it proves missing.
func (c cluster) inDir(key string, do func() error) error {
	return persist(func() error {
		if err := do(); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if err := c.MkdirAll(path.Dir("/"+key), 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
		return do()
	})
}

func (c cluster) create(key string) (io.WriteCloser, error) {
	w := &hdfsWriter{cluster: c, key: key}
	return w, c.inDir(key, func() (err error) {
		w.temporary = path.Join(path.Dir(key), "."+path.Base(key)+"-"+rand.Text()) // an attempt whose reply was lost keeps its name
		w.FileWriter, err = c.Create("/" + w.temporary)
		return err
	})
}

// hdfsWriter writes under a hidden name, as HDFS shows a file while it grows.
type hdfsWriter struct {
	*hdfs.FileWriter
	cluster        cluster
	key, temporary string
}

func (w *hdfsWriter) Close() error {
	if err := persist(w.FileWriter.Close); err != nil {
		return err
	}
	return w.cluster.move(w.temporary, w.key, 0, false)
}

func (c cluster) read(key string, offset, _ int64) (io.ReadCloser, entry, error) {
	var r *hdfs.FileReader
	err := persist(func() (err error) {
		if r, err = c.Open("/" + key); err == nil && offset <= r.Stat().Size() {
			_, err = r.Seek(offset, io.SeekStart)
		}
		return err
	})
	if err != nil {
		return nil, entry{}, err
	}
	return r, entryOf(r.Stat()), nil
}

func entryOf(info fs.FileInfo) entry {
	return entry{name: info.Name(), size: info.Size(), modified: info.ModTime(), dir: info.IsDir()}
}

func (c cluster) stat(key string) (e entry, err error) {
	err = persist(func() error {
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
	err = persist(func() (err error) {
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
	err := persist(func() error { return c.Remove("/" + key) })
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTEMPTY) {
		return nil
	}
	return err
}

func (c cluster) removeAll(key string) error {
	return persist(func() error { return c.RemoveAll("/" + key) })
}
