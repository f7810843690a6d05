// What pages/components/grid.py names in its options.
(() => {
  function open({ context, data, colDef }) {
    const click = colDef.context ?? context.click;
    // A sort does not redraw the table, so its link may not know of it.
    const sort = click?.href && new URLSearchParams(location.search).get(context.sortKey);
    const also = typeof sort === "string" ? { ...click.also, [context.sortKey]: sort } : click?.also;
    if (click) window.pathtracer.act({ ...click, also }, data[context.field]);
  }

  Object.assign((window.dashAgGridFunctions ??= {}), {
    gridTheme: (base) =>
      base.withParams({
        accentColor: "#0b6aa8",
        borderColor: "#e3e8ee",
        cellHorizontalPadding: 8,
        fontFamily: "inherit",
        fontSize: 13,
        headerBackgroundColor: "#f6f8fa",
        headerFontSize: 12.5,
        headerFontWeight: 600,
        wrapperBorderRadius: 4,
      }),

    formatNumber(value, kind) {
      if (value == null) return "–";
      if (kind === "mark") return value ? "yes" : "";
      if (kind === "count") return value.toLocaleString("en");
      if (kind === "p") return value === 0 ? "< 1e-300" : value < 0.001 ? value.toExponential(1) : value.toFixed(3);
      return Math.abs(value) >= 1e5 ? value.toExponential(1) : value.toFixed(Math.abs(value) >= 100 ? 1 : 3);
    },

    missingLast(a, b, rowA, rowB, descending) {
      if (a == null || b == null) return ((a == null) - (b == null)) * (descending ? -1 : 1);
      return (a > b) - (a < b);
    },

    leaveTable: () => false,
    cellClicked: open,
    cellKeyDown: (params) => params.event.key === "Enter" && open(params),

    sortChanged({ api, context }) {
      const column = api.getColumnState().find((state) => state.sort);
      window.pathtracer.setView({ [context.sortKey]: column ? (column.sort === "desc" ? "-" : "") + column.colId : "" });
    },
  });
})();
