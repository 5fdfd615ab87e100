package mysqldb

import (
	"context"
	"strings"
)

// variables returns the rows of a SHOW statement by name in lower case, or nothing if it fails.
func (c *Conn) variables(ctx context.Context, show string) map[string]string {
	values := map[string]string{}
	if r, err := c.Query(ctx, show); err == nil {
		for _, row := range r.Rows {
			values[strings.ToLower(row[0].String)] = row[1].String
		}
	}
	return values
}

// SnapshotPosition returns the binary log position of the session's snapshot, or "". Only MariaDB and Percona have one.
func (c *Conn) SnapshotPosition(ctx context.Context) string {
	if !c.snapshotPositions {
		return ""
	}
	status := c.variables(ctx, "SHOW STATUS LIKE 'binlog_snapshot_%'")
	if status["binlog_snapshot_file"] == "" {
		return ""
	}
	return status["binlog_snapshot_file"] + ":" + status["binlog_snapshot_position"]
}

// LogsEveryWrite reports whether what the server applies as a replica also moves its binary log.
func (c *Conn) LogsEveryWrite(ctx context.Context) bool {
	settings := c.variables(ctx, "SHOW GLOBAL VARIABLES WHERE Variable_name IN ('log_slave_updates', 'wsrep_on')")
	return settings["log_slave_updates"] == "ON" ||
		settings["wsrep_on"] != "ON" && c.variables(ctx, "SHOW GLOBAL STATUS LIKE 'Slaves_running'")["slaves_running"] == "0"
}

// IsSoleWriter reports whether the server is known to take no rows from another. Only then does a
// table lock wait for every transaction that has written to the table.
func (c *Conn) IsSoleWriter(ctx context.Context) bool {
	settings := c.variables(ctx, "SHOW GLOBAL VARIABLES WHERE Variable_name IN ('read_only', 'wsrep_on', 'group_replication_group_name')")
	if settings["read_only"] != "OFF" || c.ReadsOthersFiles || settings["wsrep_on"] == "ON" || settings["group_replication_group_name"] != "" {
		return false
	}
	if c.MariaDB {
		return c.variables(ctx, "SHOW GLOBAL STATUS LIKE 'Slaves_running'")["slaves_running"] == "0"
	}
	channels, err := c.Query(ctx, "SHOW REPLICA STATUS") // needs REPLICATION CLIENT
	return err == nil && len(channels.Rows) == 0
}
