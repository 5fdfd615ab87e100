package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/sqimport/sqimport/internal/testdb/tool"
)

// generate makes an external table in the warehouse dir, of the lines that line writes.
func (r *rig) generate(dir, name, definition string, lines int, line func(w io.Writer, n int)) error {
	location := filepath.Join(dir+"-files", name)
	if err := os.MkdirAll(location, 0o755); err != nil {
		return err
	}
	file, err := os.Create(filepath.Join(location, "part"))
	if err != nil {
		return err
	}
	w := bufio.NewWriter(file)
	for n := range lines {
		line(w, n)
	}
	ddl := fmt.Sprintf("CREATE EXTERNAL TABLE %s %s LOCATION '%s'", name, definition, location)
	return errors.Join(w.Flush(), file.Close(), tool.Run(exec.Command(r.binary, "run-hql", "--warehouse-dir", dir, "-e", ddl)))
}

const tabbed = ` ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t'`

// generateTweets makes a million tweets of two sentences, from 20,000 words with a natural skew. A third of the words have a tone.
func generateTweets(r *rig, dir string) error {
	const vocabulary, letters = 20_000, "abcdefghijklmnopqrstuvwxyz"
	random := rand.New(rand.NewPCG(1, 2))
	words, ranks := make([]string, vocabulary), rand.NewZipf(random, 1.1, 2, vocabulary-1)
	for i := range words {
		for n := i + len(letters); n > 0; n /= len(letters) {
			words[i] += string(letters[n%len(letters)])
		}
		words[i] += []string{"", "er", "ing", "ness"}[i%4]
	}
	sentence := func() string {
		picked := make([]string, 4+random.IntN(8))
		for i := range picked {
			picked[i] = words[ranks.Uint64()]
		}
		return strings.ToUpper(picked[0]) + " " + strings.Join(picked[1:], " ")
	}
	return errors.Join(
		r.generate(dir, "lexicon", "(word STRING, tone STRING)"+tabbed, vocabulary/3, func(w io.Writer, n int) {
			_, _ = fmt.Fprintf(w, "%s\t%s\n", words[3*n], []string{"positive", "negative", "neutral"}[n%3])
		}),
		r.generate(dir, "tweets", "(id BIGINT, text STRING, user STRUCT<screen_name:STRING>) ROW FORMAT SERDE 'com.cloudera.hive.serde.JSONSerDe'", int(1e6*r.scale), func(w io.Writer, n int) {
			_, _ = fmt.Fprintf(w, `{"created_at":"Tue Mar 05 10:%02d:00 +0000 2019","id":%d,"text":"%s! %s.","retweet_count":%d,`+
				`"user":{"screen_name":"user%d","followers_count":%d,"time_zone":"Lisbon"},"entities":{"hashtags":[{"text":"%s"}],"urls":[]}}`+"\n",
				n%60, 1e12+n, sentence(), sentence(), n%7, n%50_000, n%977, words[n%100])
		}),
	)
}

// generatePlaces makes a million points, and 10,000 star-shaped zones of 40 vertices, each about as large as a tile of zoom 10.
func generatePlaces(r *rig, dir string) error {
	const side, spacing, vertices, west, south = 100, 0.3, 40, -110, 20
	random := rand.New(rand.NewPCG(3, 4))
	return errors.Join(
		r.generate(dir, "zones", "(id BIGINT, wkt STRING)"+tabbed, side*side, func(w io.Writer, n int) {
			ring := make([]string, vertices)
			for i := range ring {
				sin, cos := math.Sincos(2 * math.Pi * float64(i) / vertices)
				radius := 0.3 + 0.4*random.Float64()
				ring[i] = fmt.Sprintf("%.6f %.6f", west+spacing*(float64(n%side)+radius*cos), south+spacing*(float64(n/side)+radius*sin))
			}
			_, _ = fmt.Fprintf(w, "%d\tPOLYGON ((%s, %s))\n", n, strings.Join(ring, ", "), ring[0])
		}),
		r.generate(dir, "points", "(id BIGINT, lon DOUBLE, lat DOUBLE)"+tabbed, int(1e6*r.scale), func(w io.Writer, n int) {
			_, _ = fmt.Fprintf(w, "%d\t%.6f\t%.6f\n", n, west+side*spacing*random.Float64(), south+side*spacing*random.Float64())
		}),
	)
}
