// OpenCode 2 runs its screen in another process than its agent, and only this one can show a line.
export default {
  id: "afterwit-notices",
  setup(ctx) {
    return ctx.data.on("session.execution.succeeded", () => {
      const { notice } = hook("ShowNotices", { cwd: ctx.location?.directory ?? process.cwd() })
      if (notice) ctx.ui.toast.show({ message: notice })
    })
  },
}
