// A figure takes its width from the page, so it is drawn when it is shown.
onChoice((number) => {
  document.querySelectorAll(".panel").forEach((panel, index) => (panel.hidden = index !== number));
  for (const figure of document.querySelectorAll("figure")) {
    if (!figure.closest("[hidden]") && figure.drawnAt !== figure.clientWidth) {
      figure.drawnAt = figure.clientWidth;
      draw(figure, specOf(figure));
    }
  }
}, 0);
