export default function (pi) {
  const contexts = new Map() // by session: asked for once, so that the prompt's cached prefix holds

  function tell(event, ctx) {
    const { context, notice } = hook(event, {
      session_id: ctx.sessionManager.getSessionId(),
      transcript_path: ctx.sessionManager.getSessionFile(),
      cwd: ctx.cwd,
      unattended: !ctx.hasUI,
    })
    if (notice) ctx.ui.notify(notice, "info")
    return context
  }

  // pi stores what an extension sends as if the person had typed it. This entry tells the reader otherwise.
  pi.on("input", ({ source, text }) => {
    if (source === "extension") pi.appendEntry("afterwit-sent", [...text.trim()].slice(0, 200).join(""))
  })

  pi.on("before_agent_start", (event, ctx) => {
    const session = ctx.sessionManager.getSessionId()
    if (!contexts.has(session) && !ctx.hasUI) pi.appendEntry("afterwit-unattended")
    if (!contexts.has(session)) contexts.set(session, tell("SessionStart", ctx))
    if (contexts.get(session)) return { systemPrompt: `${event.systemPrompt}\n\n${contexts.get(session)}` }
  })

  const callOf = ({ toolName, input, toolCallId }, ctx) => ({
    cwd: ctx.cwd,
    session_id: ctx.sessionManager.getSessionId(),
    tool_name: toolName,
    tool_input: input,
    tool_use_id: toolCallId,
  })

  pi.on("tool_call", (event, ctx) => {
    const reason = beforeCall(callOf(event, ctx))
    if (reason) return { block: true, reason }
  })

  pi.on("tool_result", (event, ctx) => {
    const text = afterCall(callOf(event, ctx), textOf(event.content), event.isError)
    if (text) return { content: [...event.content, { type: "text", text: `\n${text}` }] }
  })

  pi.on("agent_before_settle", (event, ctx) => {
    if (event.outcome !== "completed" || !mayApply(ctx.cwd, "ending")) return
    const { reminder } = hook("BeforeStop", { cwd: ctx.cwd, session_id: ctx.sessionManager.getSessionId() })
    const entry = { type: "custom_message", customType: "afterwit", content: reminder, display: true }
    if (reminder) return { entries: [...event.entries, entry], continue: true }
  })

  pi.on("agent_settled", (event, ctx) => {
    if (!event.aborted) tell("Stop", ctx)
  })
}
