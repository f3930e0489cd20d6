#!/usr/bin/env node
// The command of the npm package: runs the program from this platform's package.
"use strict";

const { spawn } = require("node:child_process");
const { constants } = require("node:os");
const { isatty } = require("node:tty");

const windows = process.platform === "win32";

/**
 * Exits with 2, since 1 would say that the receiver failed.
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  console.error(`sursa-sim: ${message}`);
  process.exit(2);
}

/** @returns {string} */
function findProgram() {
  const name = `@sursa-sim/${process.platform}-${process.arch}`;
  try {
    return require.resolve(`${name}/bin/sursa-sim${windows ? ".exe" : ""}`);
  } catch {
    fail(
      `the package ${name}, which holds the program for this machine, is not installed.\n` +
        "Install it together with sursa-sim. npm leaves it out with --omit=optional, " +
        "and a node_modules from another platform lacks it.",
    );
  }
}

// Node forgets that nohup told it to ignore a hang-up. What is left of nohup is
// that no stream is a terminal, and then no hang-up is meant for us.
const ignoresHangUp = !windows && ![0, 1, 2].some(isatty);

// We outlive these signals, so that the program can clean up and choose the exit code.
for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"])) {
  process.on(signal, () => {
    // A Windows console tells the program itself, and kill would end it at once.
    if (!windows) program.kill(signal);
  });
}

// Only a shell can start a program with a signal ignored.
const ignoring = ["/bin/sh", "-c", 'trap "" HUP; exec "$0" "$@"'];
const [command, ...args] = [...(ignoresHangUp ? ignoring : []), findProgram(), ...process.argv.slice(2)];
// The program watches this process, since a SIGKILL cannot be passed on.
const env = { ...process.env, SURSA_SIM_LAUNCHER: String(process.pid) };
const program = spawn(command, args, { stdio: "inherit", env });
program.on("error", (error) => fail(`cannot run the program: ${error.message}`));
program.on("exit", (code, signal) => process.exit(signal ? 128 + constants.signals[signal] : code));
