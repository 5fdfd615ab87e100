package remote

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"maps"
	"os"
	"regexp"
	"strings"
	"sync"

	"github.com/colinmarc/hdfs/v2/hadoopconf"

	"github.com/sqimport/sqimport/internal/storage"
)

// Settings is Hadoop's configuration: the files in HADOOP_CONF_DIR, read on first use, under the values that Set gives.
type Settings struct {
	mu     sync.Mutex
	set    map[string]string
	loaded hadoopconf.HadoopConf
}

// Set overrides a setting.
func (s *Settings) Set(key, value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.set == nil {
		s.set = map[string]string{}
	}
	s.set[key] = value
}

// SetFrom sets all that a file in Hadoop's XML holds.
func (s *Settings) SetFrom(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var file struct {
		Properties []struct {
			Name  string `xml:"name"`
			Value string `xml:"value"`
		} `xml:"property"`
	}
	err = xml.Unmarshal(data, &file)
	for _, p := range file.Properties {
		s.Set(strings.TrimSpace(p.Name), p.Value)
	}
	return err
}

var variable = regexp.MustCompile(`\$\{(env\.)?([^}]+)\}`)

// All returns every setting, with references to others and to the environment filled in.
func (s *Settings) All() (hadoopconf.HadoopConf, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.loaded == nil {
		loaded, err := hadoopconf.LoadFromEnvironment()
		if err != nil {
			return nil, fmt.Errorf("cannot read Hadoop's configuration: %w", err)
		}
		s.loaded = hadoopconf.HadoopConf{}
		maps.Copy(s.loaded, loaded)
	}
	all := maps.Clone(s.loaded)
	maps.Copy(all, s.set)
	filled := make(hadoopconf.HadoopConf, len(all))
	for key, value := range all {
		filled[key] = variable.ReplaceAllStringFunc(strings.TrimSpace(value), func(reference string) string {
			m := variable.FindStringSubmatch(reference)
			if m[1] != "" {
				return os.Getenv(m[2])
			}
			return cmp.Or(all[m[2]], reference)
		})
	}
	return filled, nil
}

// defaultFS returns the root of the default file system, or "" for the local disk.
func (s *Settings) defaultFS() (string, error) {
	all, err := s.All()
	name := cmp.Or(all["fs.defaultFS"], all["fs.default.name"])
	if _, local := storage.LocalPath(name); err != nil || local || name == "" || name == "local" {
		return "", err
	}
	if !storage.IsRemote(name) { // Hadoop takes a bare host:port for HDFS
		name = "hdfs://" + name
	}
	store, _ := storage.Split(name)
	return store, nil
}
