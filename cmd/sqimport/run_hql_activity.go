package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/sqimport/sqimport/hql/activity"
	"github.com/sqimport/sqimport/hql/catalog"
	"github.com/sqimport/sqimport/internal/storage"
	"github.com/sqimport/sqimport/internal/storage/remote"
)

// runActivity runs a Data Factory activity as a script, under its time limit, and keeps the log that it asks for.
func (c *console) runActivity(ctx context.Context, f hqlFlags) error {
	a, err := activity.Read(*f.activity, activity.Choice{Name: f.activityName, Variables: f.Variables, Settings: f.Settings})
	if err != nil {
		return err
	}
	if s := a.Storage; s != nil && s.Connection != "" {
		c.fs.Settings().Set(remote.AzureConnection+s.Account, s.Connection)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, a.Timeout, fmt.Errorf("the activity ran past its queryTimeout of %v", a.Timeout))
	defer cancel()
	c.fs.Heed(ctx)
	start, place := time.Now(), fmt.Sprintf("activity %q runs %s", a.Name, f.place())
	if !f.Silent {
		c.say("note: %s", place)
	}
	var log bytes.Buffer
	fmt.Fprintf(&log, "%s\nscript: %s\n", place, a.Script)
	f.file, f.Variables, f.Settings, f.Log = &a.Script, a.Variables, a.Settings, &log
	f.Messages = io.MultiWriter(f.Messages, &log)
	err = c.runScripts(ctx, f)
	if err == nil && !a.LogSuccess || !a.LogFailure {
		return err
	}
	if took := time.Since(start).Round(time.Millisecond); err != nil {
		fmt.Fprintf(&log, "failed after %v: %v\n", took, err)
	} else {
		fmt.Fprintf(&log, "succeeded in %v\n", took)
	}
	path := storage.Join(a.LogDir, catalog.Escape(a.Name)+start.UTC().Format("-20060102-150405.000")+".log")
	if logErr := errors.Join(c.fs.MkdirAll(a.LogDir), storage.WriteFile(c.fs, path, log.Bytes())); logErr != nil {
		c.say("note: the log cannot be kept: %v", logErr) // failing now would have the finished script run again
	} else if !f.Silent {
		c.say("note: the log is %s", path)
	}
	return err
}

// place says where the statements run.
func (f *hqlFlags) place() string {
	if f.server.url != "" {
		return "on the server that --engine names"
	}
	return "on this machine, in " + f.Warehouse + ", not on a cluster"
}
