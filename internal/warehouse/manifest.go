package warehouse

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/sqimport/sqimport/internal/format"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/schema"
)

// FormatVersion is the version of the manifests and commit records that this release writes.
const FormatVersion = 1

// Owner says which command made a table.
type Owner string

// The owners. An import never replaces a table that run-hql made.
const (
	OwnerImport Owner = "import"
	OwnerHQL    Owner = "run-hql"
)

// Manifest is a table's _manifest.json.
type Manifest struct {
	Version  int       `json:"version"`
	Owner    Owner     `json:"owner"`
	Source   *Source   `json:"source,omitempty"`
	Snapshot *Snapshot `json:"snapshot,omitempty"`
	Mark     *Mark     `json:"incremental,omitempty"`

	Rows int64 `json:"rows"`
	// Parts lists every data file, by its path relative to the table's directory.
	Parts  []format.Part `json:"parts"`
	Layout schema.Layout `json:"layout"`
	// Columns have the types that were given to the writer.
	Columns []schema.Column `json:"columns"`
	// Table is what the DDL declares. If Hive cannot read the files exactly it is nil, and NoDDL says why.
	Table *schema.Table `json:"table,omitempty"`
	NoDDL string        `json:"no_ddl,omitempty"`
	// Altered is set once HiveQL has changed Table.
	Altered bool `json:"altered,omitempty"`
}

// Source is where an import found its rows.
type Source struct {
	Server   string `json:"server"`
	Database string `json:"database,omitempty"`
	Table    string `json:"table,omitempty"`
	Where    string `json:"where,omitempty"`
	Query    string `json:"query,omitempty"`
	// Partition is the directory, within the table's, that took the rows.
	Partition string `json:"partition,omitempty"`
	// ReadAs has the columns that were read as one type and then cast to their own.
	ReadAs map[string]schema.Type `json:"read_as,omitempty"`
}

// Snapshot is the moment that the rows of the last import show.
type Snapshot struct {
	Time time.Time `json:"time"`
	// Position is a binary log position, where the server gives one for a snapshot.
	Position string `json:"position,omitempty"`
	// Consistent is false if the rows are not all from this moment, and Caveat says why.
	Consistent bool   `json:"consistent"`
	Caveat     string `json:"caveat,omitempty"`
}

// Mark is where the next incremental import continues. A position is a decimal number: the check
// column's value, or for a date or time its seconds since 1970, which daylight saving cannot blur.
type Mark struct {
	Mode   string `json:"mode"`
	Column string `json:"column"`
	// LastValue is Position as --last-value spells it. Both are empty until the column holds a value.
	LastValue string `json:"last_value,omitempty"`
	Position  string `json:"position,omitempty"`
	// Reread is set when rows below Position may still appear: the next run reads again from
	// here or, with RereadAfter, from just after here.
	Reread      string `json:"reread,omitempty"`
	RereadAfter bool   `json:"reread_after,omitempty"`
	// Recent gives the parts that may hold rows that will be read again, each with the position of its run.
	Recent map[string]string `json:"recent,omitempty"`
}

// ReadManifest returns the manifest in dir, or nil if there is none.
func ReadManifest(fsys storage.FS, dir string) (*Manifest, error) {
	var m Manifest
	err := readVersioned(fsys, storage.Join(dir, ManifestFile), &m, &m.Version)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return &m, nil
}

// WriteManifest puts m in the next version.
func (s *Stage) WriteManifest(m *Manifest) error { return WriteManifest(s.fs, s.Dir(), m) }

// WriteManifest puts m in a staged directory, with its version and row count filled in.
func WriteManifest(fsys storage.FS, staged string, m *Manifest) error {
	m.Version, m.Rows = FormatVersion, 0
	for _, p := range m.Parts {
		m.Rows += p.Rows
	}
	data, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return err
	}
	return storage.WriteFile(fsys, storage.Join(staged, ManifestFile), append(data, '\n'))
}

// ErrDamaged marks a manifest or commit record that cannot be understood.
var ErrDamaged = errors.New("is damaged")

// readVersioned decodes a file into v, whose version is at version.
func readVersioned[T Manifest | record](fsys storage.FS, path string, v *T, version *int) error {
	data, err := storage.ReadFile(fsys, path)
	if err != nil {
		return err
	}
	if err = json.Unmarshal(data, v); err != nil { // a later release's file may have any shape
		_ = json.Unmarshal(data, &struct{ Version *int }{version})
	}
	if *version > FormatVersion {
		return fmt.Errorf("%s has format version %d, and this release knows %d; upgrade sqimport", path, *version, FormatVersion)
	} else if err != nil {
		return fmt.Errorf("%s %w: %w", path, ErrDamaged, err)
	}
	return nil
}
