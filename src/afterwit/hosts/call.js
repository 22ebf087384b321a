// Written by `afterwit install`, and removed by `afterwit uninstall`.
import { spawnSync } from "node:child_process"

const [PROGRAM, ...ARGUMENTS] = ["afterwit"]

// The hook returns within milliseconds. Waiting for it means that a headless run cannot exit before it is called.
function hook(hook_event_name, fields) {
  try {
    if (process.env.AFTERWIT_INTERNAL) return {}
    const input = JSON.stringify({ hook_event_name, ...fields })
    const { stdout } = spawnSync(PROGRAM, ARGUMENTS, { input, encoding: "utf8", timeout: 10_000, windowsHide: true })
    const answer = JSON.parse(stdout || "{}")
    return { context: answer.hookSpecificOutput?.additionalContext, notice: answer.systemMessage }
  } catch {
    return {}
  }
}
